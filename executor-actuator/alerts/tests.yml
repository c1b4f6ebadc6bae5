# promtool test rules tests.yml
rule_files:
  - rules.yml

tests:
  - name: a queue alerts above 80% full, unless it is absent or unbounded, or the peak is brief
    interval: 1m
    input_series:
      - { series: 'executor_queued_tasks{name="81"}', values: 81x5 }
      - { series: 'executor_queue_remaining_tasks{name="81"}', values: 19x5 }
      - { series: 'executor_queued_tasks{name="full"}', values: 100x5 }
      - { series: 'executor_queue_remaining_tasks{name="full"}', values: 0x5 }
      - { series: 'executor_queued_tasks{name="80"}', values: 80x5 }
      - { series: 'executor_queue_remaining_tasks{name="80"}', values: 20x5 }
      - { series: 'executor_queued_tasks{name="45"}', values: 45x5 }
      - { series: 'executor_queue_remaining_tasks{name="45"}', values: 55x5 }
      - { series: 'executor_queued_tasks{name="hand-off"}', values: 0x5 }
      - { series: 'executor_queue_remaining_tasks{name="hand-off"}', values: 0x5 }
      - { series: 'executor_queued_tasks{name="unbounded"}', values: 1000000x5 }
      - { series: 'executor_queue_remaining_tasks{name="unbounded"}', values: 2146483647x5 }
      - { series: 'executor_queued_tasks{name="brief"}', values: 0 0 100 100 }
      - { series: 'executor_queue_remaining_tasks{name="brief"}', values: 100 100 0 0 }
    alert_rule_test:
      - eval_time: 3m
        alertname: ExecutorQueueNearlyFull
        exp_alerts:
          - exp_labels: { name: "81", severity: warning }
            exp_annotations:
              summary: The queue of executor 81 is 81% full
              action: &find Find the function in executor_function_backlog_tasks, and read the sizing advice.
          - exp_labels: { name: full, severity: warning }
            exp_annotations:
              summary: The queue of executor full is 100% full
              action: *find

  - name: waiting callers alert after a minute, until they are gone
    interval: 1m
    input_series:
      - { series: 'executor_waiting_tasks{name="mail"}', values: 0 7 7 0 }
    alert_rule_test:
      - { eval_time: 1m, alertname: ExecutorCallersWaiting, exp_alerts: [] }
      - eval_time: 2m
        alertname: ExecutorCallersWaiting
        exp_alerts:
          - exp_labels: { name: mail, severity: warning }
            exp_annotations:
              summary: 7 calls wait for room on executor mail
              action: Callers are being slowed. Read the sizing advice, or move bulk work to another executor.
      - { eval_time: 3m, alertname: ExecutorCallersWaiting, exp_alerts: [] }

  - name: a backlog alerts once it is over five minutes old
    interval: 1m
    input_series:
      - { series: 'executor_backlog_age_seconds{name="mail"}', values: 0+60x8 }
    alert_rule_test:
      - { eval_time: 6m, alertname: ExecutorBacklogOld, exp_alerts: [] }
      - eval_time: 7m
        alertname: ExecutorBacklogOld
        exp_alerts:
          - exp_labels: { name: mail, severity: warning }
            exp_annotations:
              summary: A task has waited 7m 0s to start on executor mail
              action: Read the sizing advice, and bound the queue.

  - name: one rejection alerts for five minutes, while a chosen discard or a restart does not
    interval: 1m
    input_series:
      - { series: 'executor_ended_tasks_total{name="mail",outcome="rejected"}', values: 0 0 1x10 }
      - { series: 'executor_ended_tasks_total{name="mail",outcome="discarded"}', values: 0+9x12 }
      - { series: 'executor_ended_tasks_total{name="restarted",outcome="rejected"}', values: 5 5 0x10 }
    alert_rule_test:
      - { eval_time: 1m, alertname: ExecutorRejecting, exp_alerts: [] }
      - eval_time: 2m
        alertname: ExecutorRejecting
        exp_alerts:
          - exp_labels: { name: mail, outcome: rejected, severity: critical }
            exp_annotations:
              summary: "Executor mail turns calls away: rejected"
              action: These calls did not run. Find the function in executor_function_ended_tasks_total.
      - { eval_time: 8m, alertname: ExecutorRejecting, exp_alerts: [] }

  - name: a stall alerts after a minute
    interval: 1m
    input_series:
      - { series: 'executor_stalled{name="stuck"}', values: 0 1 1 }
      - { series: 'executor_stalled{name="slow"}', values: 1 0 1 }
    alert_rule_test:
      - eval_time: 2m
        alertname: ExecutorStalled
        exp_alerts:
          - exp_labels: { name: stuck, severity: critical }
            exp_annotations:
              summary: Executor stuck has a backlog and starts no task
              action: The task dump shows what holds each worker.
