# Each test lists every alert that fires, so it also shows which ones stay quiet.
rule_files: [floorwatch.rules.yml]
evaluation_interval: 1m

tests:
  - name: a restart, an alarm that is answered, and an hour's pause wake nobody
    interval: 1m
    input_series:
      - {series: 'up{job="floorwatch", instance="a"}', values: 1 0 1+0x90}
      - {series: 'floorwatch_room_hearing{instance="a", room="bed"}', values: 1 1 0 1+0x90}
      - {series: 'floorwatch_unanswered_seconds{instance="a"}', values: 0 50 110 170 0+0x90}
      - {series: 'floorwatch_room_paused{instance="a", room="bed"}', values: 1+0x60 0+0x30}
      - {series: 'floorwatch_unprotected{instance="a", reason="paused"}', values: 1+0x60 0+0x30}
      - {series: 'floorwatch_room_finding{instance="a", room="bed", code="never_enrolled"}', values: 1+0x90}
      - {series: 'floorwatch_flat_trouble{instance="d", node="flat1", kind="paused"}', values: 1+0x60}
      - {series: 'floorwatch_flat_trouble{instance="d", node="flat1", kind="offline"}', values: _ 1 stale}
      - {series: 'floorwatch_desk_carers{job="floorwatch-desk", instance="d"}', values: 1+0x90}
      - {series: 'floorwatch_desk_carers{job="floorwatch-desk", instance="spare"}', values: 0+0x90}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: a box's faults
    interval: 1m
    input_series:
      - {series: 'up{job="floorwatch", instance="dead"}', values: 0+0x300}
      - {series: 'floorwatch_unanswered_seconds{instance="fallen"}', values: 0+60x300}
      - {series: 'floorwatch_room_hearing{instance="deaf", room="bed"}', values: 0+0x300}
      - {series: 'floorwatch_unprotected{instance="deaf", reason="deaf"}', values: 1+0x300}
      - {series: 'floorwatch_room_hearing{instance="loose", room="bed"}', values: 1 0 1 0 1 0 1+0x300}
      - {series: 'floorwatch_unprotected{instance="cut off", reason="unreachable"}', values: 1+0x300}
      - {series: 'floorwatch_broker_reachable{instance="cut off"}', values: 0+0x300}
      - {series: 'floorwatch_room_paused{instance="forgotten", room="bed"}', values: 1+0x300}
      - {series: 'floorwatch_inactive{instance="still"}', values: 1+0x300}
      - {series: 'floorwatch_room_finding{instance="full", room="bed", code="disk"}', values: 1+0x300}
      - {series: 'floorwatch_room_finding{instance="full", room="hall", code="disk"}', values: 1+0x300}
      - {series: 'floorwatch_alarms_closed_total{instance="wolf", room="bed", outcome="false_alarm"}', values: 0 1 2+0x300}
      - {series: 'floorwatch_alarms_closed_total{instance="wolf", room="bed", outcome="cancelled"}', values: 0 1+0x300}
      - {series: 'floorwatch_alarms_closed_total{instance="frail", room="bed", outcome="resolved"}', values: 0 5+0x300}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="FloorwatchBoxDown", instance="dead"}', value: 1}
          - {labels: '{alertname="FloorwatchAlarmUnanswered", instance="fallen"}', value: 1}
          - {labels: '{alertname="FloorwatchRoomDeaf", instance="deaf"}', value: 1}
          - {labels: '{alertname="FloorwatchSensorUnsteady", instance="loose"}', value: 1}
          - {labels: '{alertname="FloorwatchUnprotected", instance="cut off"}', value: 1}
          - {labels: '{alertname="FloorwatchBrokerUnreachable", instance="cut off"}', value: 1}
          - {labels: '{alertname="FloorwatchInactive", instance="still"}', value: 1}
          - {labels: '{alertname="FloorwatchNotice", instance="full"}', value: 1}
          - {labels: '{alertname="FloorwatchFalseAlarms", instance="wolf"}', value: 1}
    alert_rule_test:
      - alertname: FloorwatchPausedForLong
        eval_time: 4h
        exp_alerts:
          - exp_labels: {instance: forgotten, room: bed, severity: warning}
            exp_annotations: {summary: bed at forgotten has been paused for four hours.}

  - name: two desks that see one flat's trouble give one alert
    interval: 1m
    input_series:
      - {series: 'floorwatch_flat_unanswered_seconds{instance="d1", node="flat1"}', values: 0+60x20}
      - {series: 'floorwatch_flat_unanswered_seconds{instance="d2", node="flat1"}', values: 0+60x20}
      - {series: 'floorwatch_flat_trouble{instance="d1", node="flat2", kind="offline"}', values: 1+0x20}
      - {series: 'floorwatch_flat_trouble{instance="d2", node="flat2", kind="offline"}', values: 1+0x20}
      - {series: 'floorwatch_flat_trouble{instance="d1", node="flat3", kind="inactive"}', values: 1+0x20}
      - {series: 'floorwatch_flat_trouble{instance="d1", node="flat4", kind="flooding"}', values: 1+0x20}
    promql_expr_test:
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="FloorwatchFlatUnanswered", node="flat1"}', value: 1}
          - {labels: '{alertname="FloorwatchFlatUnprotected", node="flat2"}', value: 1}
          - {labels: '{alertname="FloorwatchFlatInactive", node="flat3"}', value: 1}
          - {labels: '{alertname="FloorwatchFlatNeedsLook", node="flat4"}', value: 1}

  - name: a desk's own faults
    interval: 1m
    input_series:
      - {series: 'up{job="floorwatch-desk", instance="d1"}', values: 0+0x20}
      - {series: 'floorwatch_desk_watching{job="floorwatch-desk", instance="d2"}', values: 0+0x20}
      - {series: 'floorwatch_desk_carers{job="floorwatch-desk", instance="d2"}', values: 0+0x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="FloorwatchDeskDown", instance="d1"}', value: 1}
          - {labels: '{alertname="FloorwatchDeskBlind", instance="d2"}', value: 1}
          - {labels: '{alertname="FloorwatchDeskUnattended"}', value: 1}
