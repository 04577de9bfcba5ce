"""Who a figure is: classifiers that are taught from labelled boxes (Madhu et al., 2019)."""
