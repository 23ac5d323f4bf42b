"""What a viewer may see, as each cluster's RBAC decides it."""
