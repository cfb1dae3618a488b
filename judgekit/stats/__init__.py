"""Survey statistics for checking a judge against people: arrays in, numbers out, no I/O.

| module       | method |
|--------------|--------|
| `agreement`  | Cohen's κ, Krippendorff's α, Gwet's AC1 and bias, as linearised ratios |
| `designs`    | post-stratification by verdict, a form of prediction-powered inference |
| `engine`     | confidence intervals by Fieller's method, MOVER and Jeffreys limits |
| `dependence` | the design effect of clusters and of calibration |
| `signal`     | calibration on auxiliary variables (a generalised regression estimator) |
| `selected`   | the Rogan-Gladen correction |
| `imbalance`  | tests that labels are missing at random |
| `reuse`      | Des Raj's estimator, for labels from several designs |
| `raters`     | consensus and inter-rater reliability |
| `spending`   | the sequential test and its alpha spending |
| `planning`   | wave sizes, futility stopping and power analysis |
| `forecast`   | the predictive distribution of the sample size, for a decision or a width |
| `allocation` | Neyman allocation |
| `effects`    | effect sizes and regressions, with their influence functions |
| `corrected`  | prediction-powered inference for those, by augmented inverse-probability weighting |
| `clustered`  | cluster-robust intervals |
| `scores`     | the area under the ROC curve, and the choice of a threshold |
| `sets`       | bipartite matching of two lists of texts |
| `stemming`   | Snowball word stems |

The *pool* is the set of items that have been judged, and the *sample* is the part of it that people labelled.
Inference is about the superpopulation behind the pool, so there is no finite population correction.
"""
