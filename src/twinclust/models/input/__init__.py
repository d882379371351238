"""What users pass to an estimator, turned into what a twin takes."""
