resources:
  jobs:
    fleet:
      name: fleet_weekly
      run_as:
        user_name: workshop@example.com
      tasks:
        - task_key: repairs
          existing_cluster_id: ${resources.clusters.shared.id}
          notebook_task:
            notebook_path: ../notebooks/fleet/repairs.py
