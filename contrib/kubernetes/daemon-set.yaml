# Installs agent-runc on every node. Build the image from the Containerfile, and name it twice below.
# After changing the ConfigMap: kubectl --namespace kube-system rollout restart daemonset/agent-runc
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-runc-profiles
  namespace: kube-system
data:
  # NAME.json becomes the handler agent-runc-NAME, which needs a RuntimeClass like the one below.
  npm.json: |
    {
      "allow": ["@npm"],
      "env": ["npm_config_audit=false"]
    }
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: agent-runc-npm
handler: agent-runc-npm
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent-runc
  namespace: kube-system
spec:
  selector:
    matchLabels: { app: agent-runc }
  template:
    metadata:
      labels: { app: agent-runc }
    spec:
      automountServiceAccountToken: false
      hostPID: true
      nodeSelector: { kubernetes.io/os: linux }
      terminationGracePeriodSeconds: 1
      initContainers:
        - name: install
          image: localhost/agent-runc-installer:1
          command: [install-on-node, containerd] # or crio
          # It enters the node's mount namespace, so it is root there.
          securityContext:
            capabilities: { add: [SYS_ADMIN, SYS_CHROOT, SYS_PTRACE] }
            appArmorProfile: { type: Unconfined }
            seLinuxOptions: { type: spc_t }
          volumeMounts:
            - { name: profiles, mountPath: /profiles }
            - { name: programs, mountPath: /node/usr/local }
            - { name: configuration, mountPath: /node/etc/agent-runc }
      containers:
        - name: idle
          image: localhost/agent-runc-installer:1
          command: [sleep, inf]
          securityContext:
            runAsUser: 65534
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: profiles
          configMap: { name: agent-runc-profiles }
        - name: programs
          hostPath: { path: /usr/local, type: Directory }
        - name: configuration
          hostPath: { path: /etc/agent-runc, type: DirectoryOrCreate }
