# Prometheus alert rules for offload's executors. Add this file to `rule_files`.
groups:
  - name: offload
    rules:
      # Queued plus remaining is the capacity. Dividing by remaining alone would fire at 44% full.
      # An executor with no queue gives 0/0, which never fires.
      - alert: ExecutorQueueNearlyFull
        expr: executor_queued_tasks / (executor_queued_tasks + executor_queue_remaining_tasks) > 0.8
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The queue of executor {{ $labels.name }} is {{ $value | humanizePercentage }} full"
          action: Find the function in executor_function_backlog_tasks, and read the sizing advice.

      - alert: ExecutorCallersWaiting
        expr: executor_waiting_tasks > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} calls wait for room on executor {{ $labels.name }}"
          action: Callers are being slowed. Read the sizing advice, or move bulk work to another executor.

      # The others cannot see a queue that is unbounded, or far too long.
      - alert: ExecutorBacklogOld
        expr: executor_backlog_age_seconds > 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "A task has waited {{ $value | humanizeDuration }} to start on executor {{ $labels.name }}"
          action: Read the sizing advice, and bound the queue.

      - alert: ExecutorRejecting
        expr: increase(executor_ended_tasks_total{outcome=~"rejected|queue_timed_out|no_thread"}[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Executor {{ $labels.name }} turns calls away: {{ $labels.outcome }}"
          action: These calls did not run. Find the function in executor_function_ended_tasks_total.

      - alert: ExecutorStalled
        expr: executor_stalled == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Executor {{ $labels.name }} has a backlog and starts no task"
          action: The task dump shows what holds each worker.
