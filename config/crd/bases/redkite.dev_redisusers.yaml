---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    helm.sh/resource-policy: keep
  name: redisusers.redkite.dev
spec:
  group: redkite.dev
  names:
    kind: RedisUser
    listKind: RedisUserList
    plural: redisusers
    shortNames:
    - rku
    singular: redisuser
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
        description: RedisUser is an account on every member of a RedisCluster. Secret
          NAME-user says how to connect as it.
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
            description: RedisUserSpec describes the account.
            properties:
              cluster:
                description: Cluster names a RedisCluster in this namespace.
                maxLength: 40
                pattern: ^[a-z][-a-z0-9]*$
                type: string
                x-kubernetes-validations:
                - message: a user cannot move to another cluster
                  rule: self == oldSelf
              passwordSecretRef:
                description: PasswordSecretRef names a password of your own, in this
                  namespace. By default one is generated.
                properties:
                  key:
                    default: password
                    description: Key is the entry that holds the password.
                    minLength: 1
                    type: string
                  name:
                    description: Name is the Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              rules:
                description: Rules are ACL rules about commands, keys and channels,
                  such as "+@read" and "~cart:*". An item may hold several.
                items:
                  maxLength: 512
                  type: string
                maxItems: 128
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: 'rules speak only of commands, keys and channels: the user
                    is always on, and its password comes from a Secret'
                  rule: self.all(item, !item.matches('(?i)(^|\\s)([><#!]|(on|off|nopass|resetpass|reset)(\\s|$))'))
              username:
                description: Username is what clients log in as. The default is the
                  resource's name.
                maxLength: 253
                pattern: ^[!-~]+$
                type: string
                x-kubernetes-validations:
                - message: the user named default and those that start with redkite-
                    belong to the cluster
                  rule: self != 'default' && !self.startsWith('redkite-')
            required:
            - cluster
            - rules
            type: object
          status:
            default: {}
            description: RedisUserStatus is what the operator last saw.
            properties:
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
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              rules:
                description: Rules are the last that every member accepted. They stay
                  in force while newer ones are refused.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 248 characters, to leave room for
            its Secret's name
          rule: size(self.metadata.name) <= 248
        - message: 'the user named default and those that start with redkite- belong
            to the cluster: set spec.username'
          rule: has(self.spec.username) || self.metadata.name != 'default' && !self.metadata.name.startsWith('redkite-')
    served: true
    storage: true
    subresources:
      status: {}
