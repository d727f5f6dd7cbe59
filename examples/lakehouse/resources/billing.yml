resources:
  jobs:
    billing:
      name: billing_monthly
      run_as:
        user_name: finance@example.com
      job_clusters:
        - job_cluster_key: billing
          new_cluster:
            spark_version: 15.4.x-scala2.12
            data_security_mode: USER_ISOLATION
            num_workers: 2
            init_scripts:
              - workspace:
                  destination: ../scripts/fonts.sh
      tasks:
        - task_key: close_month
          job_cluster_key: billing
          notebook_task:
            notebook_path: ../notebooks/billing/close_month.py
