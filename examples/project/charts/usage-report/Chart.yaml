apiVersion: v2
name: usage-report
description: Logs the size of a bucket each night
version: 1.0.0
