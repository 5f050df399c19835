"""Disclosure control for the aggregate tables. `wardhouse.privacy` is the public interface."""
