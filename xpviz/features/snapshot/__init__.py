"""`xpviz snapshot`: the control plane as redacted YAML, and the inputs of `crossplane render`."""
