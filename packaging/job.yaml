# Untested: no cluster has run this. A pilot from inside Kubernetes, so that no ingress is timed.
#   kubectl create configmap shakedown-plan --from-file=plan.yaml --from-file=prompts.jsonl
#   kubectl apply -f job.yaml && kubectl logs -f job/shakedown
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shakedown-runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shakedown
spec:
  # A pod that was evicted resumes its run. A verdict, or a wrong plan, is final.
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [1, 2, 64]}
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: shakedown
          image: shakedown  # Yours, from the Containerfile.
          command: [sh, -c]
          args:
            - >-
              exec shakedown run /plan/plan.yaml --out /runs/pilot
              $([ -e /runs/pilot/evidence.sqlite ] && echo --resume)
          envFrom:
            - secretRef: {name: shakedown-keys, optional: true}  # The plan's `api_key_env`.
          # No CPU limit: a throttled client would be timed as a slow server.
          resources:
            requests: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: plan, mountPath: /plan}
            - {name: runs, mountPath: /runs}
      volumes:
        - {name: plan, configMap: {name: shakedown-plan}}
        - {name: runs, persistentVolumeClaim: {claimName: shakedown-runs}}
