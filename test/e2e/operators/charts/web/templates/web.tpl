apiVersion: web.example.com/v1
kind: Page
metadata: { name: index }
spec: { text: {{ quote .Values.page }} }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  selector: { app: web }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
          env: [{ name: PAGE, value: {{ quote .Values.page }} }]
          command: [sh, -c, "trap 'exit 0' TERM; echo $PAGE >/tmp/index.html; httpd -f -p 8080 -h /tmp & wait"]
          readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 30 }
