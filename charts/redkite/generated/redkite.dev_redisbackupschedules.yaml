---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: redisbackupschedules.redkite.dev
spec:
  group: redkite.dev
  names:
    kind: RedisBackupSchedule
    listKind: RedisBackupScheduleList
    plural: redisbackupschedules
    shortNames:
    - rkbs
    singular: redisbackupschedule
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.lastSuccessTime
      name: Last success
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: RedisBackupSchedule makes RedisBackups, and deletes old ones.
          Deleting it deletes neither those nor anything in the bucket.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
            type: string
          metadata:
            type: object
          spec:
            description: RedisBackupScheduleSpec says what to back up, when, and for
              how long to keep it.
            properties:
              bucket:
                description: Bucket is where the backup goes. The default is the cluster's
                  backup.bucket.
                properties:
                  caSecretName:
                    description: CASecretName names a Secret whose ca.crt is trusted
                      for the endpoint, in place of the system's certificates.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  credentialsSecretName:
                    description: CredentialsSecretName names a Secret with AWS_ACCESS_KEY_ID
                      and AWS_SECRET_ACCESS_KEY. Without it, the pods' workload identity
                      is used.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  endpoint:
                    description: Endpoint is the storage's URL, with no path. The
                      default is Amazon S3.
                    maxLength: 300
                    pattern: ^https?://[^/@\s]+/?$
                    type: string
                  name:
                    description: Name is the bucket's. It must exist.
                    pattern: ^[a-zA-Z0-9][-._a-zA-Z0-9]{1,220}[a-zA-Z0-9]$
                    type: string
                  prefix:
                    description: Prefix is a directory in the bucket.
                    maxLength: 256
                    type: string
                  region:
                    description: Region is the bucket's. By default the storage is
                      asked.
                    maxLength: 64
                    type: string
                required:
                - name
                type: object
              cluster:
                description: Cluster names a RedisCluster in this namespace.
                maxLength: 40
                pattern: ^[a-z][-a-z0-9]*$
                type: string
              immediate:
                description: Immediate takes the first backup at once.
                type: boolean
              retention:
                description: Retention says which backups stay. By default all do.
                properties:
                  count:
                    description: Count is how many of the newest backups stay.
                    format: int32
                    minimum: 1
                    type: integer
                  days:
                    description: Days is how far back a restore can go.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: needs count or days
                  rule: has(self.count) || has(self.days)
              schedule:
                description: Schedule has cron's five fields, as a CronJob's does,
                  or is like "@daily" or "@every 6h".
                maxLength: 128
                minLength: 1
                type: string
              suspend:
                description: Suspend begins no backup.
                type: boolean
              timeZone:
                description: TimeZone is the schedule's, such as Europe/Paris. The
                  default is UTC.
                maxLength: 64
                type: string
            required:
            - cluster
            - schedule
            type: object
          status:
            default: {}
            description: RedisBackupScheduleStatus is what the operator last saw.
            properties:
              conditions:
                description: Conditions are Ready, Reconciling, Stalled and Degraded.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating
                        the reason for the condition's last transition.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastBackup:
                description: LastBackup names that RedisBackup.
                type: string
              lastScheduleTime:
                description: LastScheduleTime is when the last backup was made.
                format: date-time
                type: string
              lastSuccessTime:
                description: LastSuccessTime is when the last good one was completed.
                format: date-time
                type: string
              nextScheduleTime:
                description: NextScheduleTime is when the next one is due.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              prunedAfter:
                description: PrunedAfter names the backup after which retention was
                  last applied.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name becomes a label of its backups, so it may have at
            most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
