# Three replicas on one PostgreSQL. docs/deploying.md makes the three Secrets that they need.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lintel
spec:
  replicas: 3
  serviceName: lintel
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: lintel }
  template:
    metadata:
      labels: { app.kubernetes.io/name: lintel }
    spec:
      automountServiceAccountToken: false
      # They would fill the environment with LINTEL_ variables, where the server reads its flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # Otherwise each start would open private files to the group.
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: lintel }
      containers:
        - name: lintel
          image: lintel:2.0.0 # Put the name that it has in your registry.
          env:
            - name: LINTEL_STORE
              valueFrom:
                secretKeyRef: { name: lintel-store, key: url }
            - { name: LINTEL_KEY_FILE, value: /etc/lintel/keys/master.key }
            - { name: LINTEL_TLS_CERT, value: /etc/lintel/tls/tls.crt }
            - { name: LINTEL_TLS_KEY, value: /etc/lintel/tls/tls.key }
            - { name: LINTEL_WORKERS, value: "2" }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          # The worst image takes 560 MB a worker to decode, and uploads and queues hold up to
          # 500 MB. The rest is for the models and the galleries. Add 560 MB with each worker.
          resources:
            requests: { cpu: "2", memory: 3Gi }
            limits: { cpu: "2", memory: 3Gi }
          # The port opens once the galleries are in memory.
          startupProbe:
            httpGet: { scheme: HTTPS, port: metrics, path: /livez }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          # A replica that has lost its database is alive but not ready, and resumes by itself.
          livenessProbe:
            httpGet: { scheme: HTTPS, port: metrics, path: /livez }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { scheme: HTTPS, port: metrics, path: /readyz }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # Time for the Service to stop sending new connections.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/lintel }
            - { name: keys, mountPath: /etc/lintel/keys, readOnly: true }
            - { name: store, mountPath: /etc/lintel/store, readOnly: true }
            - { name: tls, mountPath: /etc/lintel/tls, readOnly: true }
      volumes:
        # 288 is the mode 0440.
        - name: keys
          secret: { secretName: lintel-keys, defaultMode: 288 }
        - name: store
          secret: { secretName: lintel-store, defaultMode: 288 }
        - name: tls
          secret: { secretName: lintel-tls, defaultMode: 288 }
  # The data folder must outlive its pod: by the file last-seen, a replica notices a database that
  # was rolled back meanwhile, which would readmit erased people.
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: lintel
spec:
  selector: { app.kubernetes.io/name: lintel }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lintel
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: lintel }
