# One agent on each node. Set the image to the one that you built from the Containerfile,
# for each architecture that your nodes have.
apiVersion: v1
kind: Namespace
metadata:
  name: leakwatch
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
# GKE admits pods of a critical priority only to a namespace that has a quota for them.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: critical-pods
  namespace: leakwatch
spec:
  hard:
    pods: "15000"
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-node-critical]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: leakwatch
  namespace: leakwatch
data:
  # Move this to a Secret once it holds a webhook's URL.
  leakwatch.yaml: |
    metrics:
      listen: 0.0.0.0:9464
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: leakwatch
  namespace: leakwatch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: leakwatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: leakwatch
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      hostPID: true
      automountServiceAccountToken: false
      priorityClassName: system-node-critical  # so that memory pressure evicts it last
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: leakwatch:0.2.0
          args: [agent, --config, /etc/leakwatch/leakwatch.yaml]
          env:
            - name: LEAKWATCH_HOST_NAME  # so that alerts name the node, not this pod
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            # The default AppArmor and SELinux profiles bar a container from the processes of
            # others, and only a privileged one sees the node's cgroup tree.
            privileged: true
            readOnlyRootFilesystem: true
          ports:
            - name: metrics
              containerPort: 9464
          readinessProbe:
            exec:
              command: [test, -S, /run/leakwatch/agent.sock]
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
          volumeMounts:
            - {name: settings, mountPath: /etc/leakwatch, readOnly: true}
            - {name: socket, mountPath: /run/leakwatch}
            - {name: store, mountPath: /var/lib/leakwatch}
      volumes:
        - name: settings
          configMap: {name: leakwatch}
        - name: socket
          hostPath: {path: /run/leakwatch, type: DirectoryOrCreate}
        - name: store
          hostPath: {path: /var/lib/leakwatch, type: DirectoryOrCreate}
