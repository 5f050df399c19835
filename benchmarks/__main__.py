"""Times every feature through the commands that users call, beside its peer: `python -m benchmarks [--largest]`.

`RSCRIPT` names an R that has glmnet, rms and mice. `--largest` adds ten million patients, and needs 40 GB of disk.
"""

import sys

from benchmarks import build, many_variables, omics_build, papers

if __name__ == "__main__":
    build.main((*build.CASES, "imputed:1000000", *(["long:10000000"] if "--largest" in sys.argv else [])))
    many_variables.main()
    omics_build.main()
    papers.main()
