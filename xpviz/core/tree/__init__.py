"""The immutable `Tree`, with its nodes, causes and links."""
