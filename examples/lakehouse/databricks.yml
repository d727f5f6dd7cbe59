bundle:
  name: bikes

include:
  - resources/*.yml

variables:
  schema:
    description: Where the rides are kept.
    default: rides

targets:
  prod:
    default: true
    workspace:
      host: https://workspace.example.com
