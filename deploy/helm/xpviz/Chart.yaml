apiVersion: v2
name: xpviz
description: A live, read-only dashboard for Crossplane
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
keywords: [crossplane, dashboard]
