apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: pages.web.example.com }
spec:
  group: web.example.com
  scope: Namespaced
  names: { plural: pages, kind: Page }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                text: { type: string }
                language: { type: string, default: en }
