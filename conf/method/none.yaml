# Cross-entropy on the labels.
{}
