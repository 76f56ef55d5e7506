# Desktops for agents, with one caller to a pod. Agent N uses http://desktop-N.desktops:8931/mcp.
# First: kubectl create secret generic a11y --from-literal=token=$(openssl rand -hex 24)
apiVersion: v1
kind: Service
metadata:
  name: desktops
spec:
  # A caller's desktop is in one pod, so its requests must not be spread over several.
  clusterIP: None
  selector: {app: a11y-desktop}
  ports:
    - {name: mcp, port: 8931}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: desktops
spec:
  # All pods have the same token, so none may reach another.
  podSelector:
    matchLabels: {app: a11y-desktop}
  ingress:
    - from:
        - podSelector:
            matchLabels: {a11y-client: "true"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: desktop
spec:
  serviceName: desktops
  replicas: 4
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: a11y-desktop}
  template:
    metadata:
      labels: {app: a11y-desktop}
    spec:
      automountServiceAccountToken: false
      # A service whose name starts with a11y would otherwise add variables that look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: a11y
          image: a11y # Replace it with the image that you have pushed.
          args:
            - a11y
            - mcp
            - --http=0.0.0.0:8931
            - --allow-remote
            - --allow-hosts=*.desktops,*.svc,*.svc.cluster.local
            - --headless
            - --max-callers=1
            - --audit-log=/dev/stdout
          env:
            - name: A11Y_HTTP_TOKEN
              valueFrom:
                secretKeyRef: {name: a11y, key: token}
          ports:
            - {name: mcp, containerPort: 8931}
          readinessProbe:
            httpGet: {path: /health, port: mcp}
          livenessProbe:
            httpGet: {path: /health, port: mcp}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: shm, mountPath: /dev/shm}
      volumes:
        # A browser needs more shared memory than a container has by default.
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 512Mi}
