"""The term sets and naive rule of Park et al., JAMA Netw Open 2022 (eTable 6). Terms only: no coefficients."""

_WHO, _CVD, _DM, _PD = "who_score", "cardiovascular_disease", "diabetes", "chronic_lung_disease"
_ABO, _A_OR_AB, _OLDER = "blood_group", "blood_group = a or ab", "age >= ?"
_DM_PD, _DM_CVD, _WHO_OLDER = f"{_DM} & {_PD}", f"{_DM} & {_CVD}", f"{_WHO} & {_OLDER}"

PLASMA_CUTOFFS = {"age": [67.0]}

PLASMA_CANDIDATES = {
    "index_a": ["age", _WHO, _ABO, _CVD, _DM, _PD],
    "index_b": [_WHO, _ABO, _CVD, _DM, _PD],
    "index_c": ["age", _WHO, _A_OR_AB, _CVD, _DM, _PD],
    "index_d": [_WHO, _A_OR_AB, _CVD, _DM, _PD],
    "index_e": ["age", _WHO, _A_OR_AB, _CVD, _DM],
    "index_f": [_WHO, _A_OR_AB, _CVD, _DM],
    "index_g": [_WHO, _CVD, _DM, _PD],
    "index_h": [_WHO, _CVD, _DM],
    "index_i": ["age", _WHO, _CVD, _DM],
    "index_j": [_WHO, _A_OR_AB, _CVD, _DM_PD],
    "index_k": [_WHO, _A_OR_AB, _CVD, _DM_CVD, _DM_PD],
    "index_l": [_WHO, _A_OR_AB, _CVD, _DM, _DM_CVD, _DM_PD],
    "index_m": [_WHO, _A_OR_AB, _CVD, _DM, _DM_CVD],
    "index_n": [_WHO, _CVD, _DM_CVD, _DM_PD],
    "index_o": [_WHO, _A_OR_AB, _CVD, _DM, _PD, _DM_CVD, _DM_PD],
    "index_p": ["age", "sex", _WHO, _ABO, _CVD, _DM, _PD],
    "index_q": ["age", "sex", _WHO, _A_OR_AB, _CVD, _DM, _PD],
    "index_r": [_WHO, _A_OR_AB, _CVD],
    "index_s": [_OLDER, _WHO, _WHO_OLDER, _A_OR_AB, _CVD, _DM_PD],
    "index_t": [_OLDER, _WHO, _WHO_OLDER, _CVD, _DM_PD],
    "index_u": [_OLDER, _WHO, _A_OR_AB, _CVD],
    "index_v": ["age", _WHO, f"{_WHO} & age", _A_OR_AB, _CVD, _DM_PD],
    "basic": [_WHO, _WHO_OLDER, _CVD, _DM_PD],
    "expanded": [_WHO, _WHO_OLDER, _A_OR_AB, _CVD, _DM_PD],
}

PLASMA_NAIVE_RULE = ["symptom_days <= 6", f"{_WHO} = 4", _DM, _CVD]

PLASMA_OUTCOMES = [f"{outcome}_day_{day}" for day in (14, 28) for outcome in ("who", "ventilated_or_dead", "dead")]
