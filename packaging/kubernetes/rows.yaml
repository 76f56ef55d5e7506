# Enters rows.csv through enter.yaml, in shards. Both are on the ReadWriteMany volume a11y-work, which gets
# results-1.csv and so on. A pod that is started again resumes its shard.
apiVersion: batch/v1
kind: Job
metadata:
  name: rows
spec:
  completionMode: Indexed
  # SHARDS must be the same number.
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 2
  # Two pods must never enter the same shard at once.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      # Status 2 means that the flow or the input is wrong, so no pod can succeed.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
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
              if [ -e results-$shard.csv ]; then resume=--resume; fi
              a11y open "$APP" >/dev/null
              exec a11y run enter.yaml --each rows.csv --shard $shard/$SHARDS \
                --out results-$shard.csv --keep-going $resume
          env:
            - {name: SHARDS, value: "3"}
            - {name: APP, value: mousepad}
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
