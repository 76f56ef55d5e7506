# Runs the folder flows in shards. It is on the ReadWriteMany volume a11y-work, which gets report-1.xml and
# so on.
apiVersion: batch/v1
kind: Job
metadata:
  name: flows
spec:
  completionMode: Indexed
  # SHARDS must be the same number.
  completions: 3
  parallelism: 3
  # A flow cannot be resumed, and running it again would repeat its steps.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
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
          workingDir: /work
          args:
            - a11y
            - headless
            - --
            - sh
            - -ec
            - |
              shard=`expr $JOB_COMPLETION_INDEX + 1`
              exec a11y run flows --shard $shard/$SHARDS --junit report-$shard.xml --overwrite
          env:
            - {name: SHARDS, value: "3"}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: a11y-work}
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 512Mi}
