"""`twinclust profile`: where the time goes, how it grows, and what each technique gains."""
