apiVersion: v2
name: redkite
description: The Redkite operator, which runs a fast and durable Redis-compatible server.
type: application
# The Makefile takes the release from appVersion. A test holds version and config/manager to it.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [redis, operator, database, cache]
annotations:
  artifacthub.io/license: Apache-2.0
