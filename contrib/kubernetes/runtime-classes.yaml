# One RuntimeClass for each profile. "agent-runc setup containerd" or "setup crio" registers the handlers.
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: agent-runc
handler: agent-runc
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: agent-runc-lockdown
handler: agent-runc-lockdown
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: agent-runc-compat
handler: agent-runc-compat
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: agent-runc-oci
handler: agent-runc-oci
