# The profiles that the scheduler's suites use. Upstream's scheduler reads the same file.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
percentageOfNodesToScore: 100
profiles:
  - schedulerName: default-scheduler
  - schedulerName: packing
    plugins:
      score:
        enabled:
          - name: NodeResourcesFit
            weight: 5
    pluginConfig:
      - name: NodeResourcesFit
        args:
          ignoredResourceGroups: [ignored.test]
          scoringStrategy:
            type: MostAllocated
            resources:
              - { name: cpu, weight: 3 }
              - { name: memory }
              - { name: example.test/gpu, weight: 2 }
      - name: NodeResourcesBalancedAllocation
        args:
          resources: [{ name: cpu }, { name: memory }, { name: example.test/gpu }]
      - name: InterPodAffinity
        args:
          hardPodAffinityWeight: 40
  - schedulerName: shaped
    plugins:
      multiPoint:
        enabled:
          - name: ImageLocality
            weight: 4
          - name: NodeAffinity
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: RequestedToCapacityRatio
            resources: [{ name: cpu, weight: 2 }, { name: memory }]
            requestedToCapacityRatio:
              shape:
                - { utilization: 10, score: 0 }
                - { utilization: 60, score: 10 }
                - { utilization: 90, score: 3 }
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints:
            - { topologyKey: zone, maxSkew: 2, whenUnsatisfiable: ScheduleAnyway }
            - { topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule }
      - name: InterPodAffinity
        args:
          ignorePreferredTermsOfExistingPods: true
  - schedulerName: confined
    plugins:
      multiPoint:
        disabled:
          - name: DefaultPreemption
      filter:
        disabled:
          - name: TaintToleration
        enabled:
          - name: NodeResourcesFit
    pluginConfig:
      - name: NodeAffinity
        args:
          addedAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{ key: zone, operator: Exists }]
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 20
                preference:
                  matchExpressions: [{ key: zone, operator: In, values: [z] }]
