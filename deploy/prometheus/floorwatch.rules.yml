# Tested with: promtool test rules floorwatch.test.yml
# These watch over floorwatch. They are too slow to be the way that an alarm reaches a carer.
groups:
  - name: floorwatch-box
    rules:
      - alert: FloorwatchBoxDown
        expr: up{job="floorwatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, so it may not be listening."

      - alert: FloorwatchAlarmUnanswered
        expr: floorwatch_unanswered_seconds > 180
        labels: {severity: critical}
        annotations:
          summary: "Nobody is on the way to an alarm at {{ $labels.instance }}."

      - alert: FloorwatchRoomDeaf
        expr: floorwatch_room_hearing == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.room }} at {{ $labels.instance }} cannot hear."

      - alert: FloorwatchSensorUnsteady
        expr: changes(floorwatch_room_hearing[1h]) >= 6
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.room }} at {{ $labels.instance }} keeps losing its sensor."

      - alert: FloorwatchUnprotected
        expr: floorwatch_unprotected{reason!~"deaf|paused"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is unprotected: {{ $labels.reason }}."

      - alert: FloorwatchPausedForLong
        expr: floorwatch_room_paused == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.room }} at {{ $labels.instance }} has been paused for four hours."

      - alert: FloorwatchInactive
        expr: floorwatch_inactive == 1
        labels: {severity: critical}
        annotations:
          summary: "Nobody has moved at {{ $labels.instance }} for a long time."

      - alert: FloorwatchBrokerUnreachable
        expr: floorwatch_broker_reachable == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver to its broker."

      - alert: FloorwatchNotice
        expr: max without (room) (floorwatch_room_finding{code=~"contact_failing|disk|duplicate_node|heartbeat|history_damaged|output_failed|speaker"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.code }}."

      - alert: FloorwatchFalseAlarms
        expr: sum without (outcome) (increase(floorwatch_alarms_closed_total{outcome=~"false_alarm|cancelled"}[7d])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.room }} at {{ $labels.instance }} has had three false alarms or more this week."

  - name: floorwatch-desk
    rules:
      - alert: FloorwatchDeskDown
        expr: up{job="floorwatch-desk"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The desk at {{ $labels.instance }} does not answer."

      - alert: FloorwatchDeskBlind
        expr: floorwatch_desk_watching == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The desk at {{ $labels.instance }} cannot see the flats."

      - alert: FloorwatchDeskUnattended
        expr: max by (job) (floorwatch_desk_carers) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No desk's page is open."

      - alert: FloorwatchFlatUnanswered
        expr: max by (node) (floorwatch_flat_unanswered_seconds) > 180
        labels: {severity: critical}
        annotations:
          summary: "Nobody is on the way to an alarm in {{ $labels.node }}."

      - alert: FloorwatchFlatUnprotected
        expr: max by (node, kind) (floorwatch_flat_trouble{kind=~"offline|deaf|uncalibrated|unprotected|unreadable"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} is unprotected: {{ $labels.kind }}."

      - alert: FloorwatchFlatInactive
        expr: max by (node) (floorwatch_flat_trouble{kind="inactive"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "Nobody has moved in {{ $labels.node }} for a long time."

      - alert: FloorwatchFlatNeedsLook
        expr: max by (node, kind) (floorwatch_flat_trouble{kind=~"flooding|duplicate|clock"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The box in {{ $labels.node }} needs a look: {{ $labels.kind }}."
