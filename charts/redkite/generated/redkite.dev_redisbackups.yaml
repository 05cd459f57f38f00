---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: redisbackups.redkite.dev
spec:
  group: redkite.dev
  names:
    kind: RedisBackup
    listKind: RedisBackupList
    plural: redisbackups
    shortNames:
    - rkb
    singular: redisbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.keys
      name: Keys
      type: integer
    - jsonPath: .status.bytes
      name: Bytes
      type: integer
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
        description: 'RedisBackup is one backup of a RedisCluster: an RDB file of
          each shard. Deleting it deletes nothing in the bucket.'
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
            description: RedisBackupSpec says what to back up, and where to.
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
            required:
            - cluster
            type: object
            x-kubernetes-validations:
            - message: 'a backup cannot be changed: make another'
              rule: self == oldSelf
          status:
            default: {}
            description: RedisBackupStatus is what the operator last saw.
            properties:
              attempts:
                description: Attempts counts those begun.
                format: int32
                type: integer
              bucket:
                description: Bucket is the one that is used.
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
              bytes:
                description: Bytes is how much has been uploaded.
                format: int64
                type: integer
              completionTime:
                description: CompletionTime is when it was completed, or failed.
                format: date-time
                type: string
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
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
              failures:
                description: Failures counts the attempts that failed.
                format: int32
                type: integer
              id:
                description: ID is the backup's name in the bucket, by which it can
                  be restored when this resource is gone.
                type: string
              keys:
                description: Keys is how many the finished files hold.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: Phase is Pending, Running, Completed or Failed.
                type: string
              shards:
                description: Shards are the files of the latest attempt.
                items:
                  description: ShardBackup is the progress of one shard's file.
                  properties:
                    bytes:
                      description: Bytes is how much has been uploaded.
                      format: int64
                      type: integer
                    done:
                      description: Done is true once the file is whole.
                      type: boolean
                    index:
                      description: Index is the shard's number.
                      format: int32
                      type: integer
                    member:
                      description: Member is the pod that uploads it.
                      type: string
                    offset:
                      description: Offset is where the primary's journal was when
                        the attempt began.
                      format: int64
                      type: integer
                    slots:
                      description: Slots are the shard's hash slots.
                      type: string
                  required:
                  - index
                  - member
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              silentSince:
                description: SilentSince is when a member that the backup needs stopped
                  answering. After two minutes the attempt fails.
                format: date-time
                type: string
              startTime:
                description: StartTime is when the latest attempt began. The backup
                  has every write that was acknowledged before it.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
