_target_: spallbench.models.features.SymplecticTransform
dimension: 32       # the matrices' size
form: log           # or sqrt, cov, scaled, eigvec; coef is the literal coefficient matrix
standardise: false  # model.scaling does it
scaler: overall     # fitted on the training windows; or per_entry, none
