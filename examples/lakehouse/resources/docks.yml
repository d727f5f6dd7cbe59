resources:
  pipelines:
    docks:
      name: dock_sensors
      target: docks
      libraries:
        - notebook:
            path: ../pipelines/docks.py

  jobs:
    docks:
      name: docks_hourly
      run_as:
        user_name: sensors@example.com
      tasks:
        - task_key: refresh
          pipeline_task:
            pipeline_id: ${resources.pipelines.docks.id}
