# A sandbox with a writable /workspace and a server that can be reached, but that can reach nothing itself.
apiVersion: v1
kind: Pod
metadata:
  name: agent
spec:
  runtimeClassName: agent-runc
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  containers:
    - name: agent
      image: busybox:stable
      workingDir: /workspace
      command: [sh, -c, "echo hello > index.html && exec httpd -f -p 8080"]
      ports:
        - containerPort: 8080
      readinessProbe:
        httpGet: { path: /, port: 8080 }
        periodSeconds: 1
      resources:
        limits: { memory: 256Mi }
      volumeMounts:
        - { name: workspace, mountPath: /workspace }
  volumes:
    - name: workspace
      emptyDir: {}
