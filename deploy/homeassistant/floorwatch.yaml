blueprint:
  name: floorwatch alarms
  description: >-
    Wakes a silenced phone when someone falls, repeats every minute until the alarm is acknowledged, and goes on to a
    second contact. Also warns when a box is offline or cannot hear, and when nobody has moved for a long time.
  domain: automation
  homeassistant:
    min_version: 2024.11.0
  input:
    falls:
      name: Fall sensors
      description: The "Fall" entity of every room.
      selector:
        entity: { multiple: true, filter: { integration: mqtt, domain: binary_sensor, device_class: safety } }
    troubles:
      name: Trouble sensors
      description: The "Sensor trouble" entity of every room, and one "Inactivity" entity for each home.
      selector:
        entity: { multiple: true, filter: { integration: mqtt, domain: binary_sensor, device_class: problem } }
    first:
      name: First contact
      description: A notify action of the companion app, such as notify.mobile_app_annas_phone.
      selector:
        text:
    second:
      name: Second contact
      default: ""
      selector:
        text:
    second_after:
      name: Minutes before the second contact is told
      default: 3
      selector:
        number: { min: 0, max: 30 }

# No run remembers anything: each reads the latched sensors. So a restart, of anything, loses nothing.
mode: parallel
max: 50

variables:
  falls: !input falls
  troubles: !input troubles
  first: !input first
  second: !input second
  second_after: !input second_after

triggers:
  - { id: change, trigger: state, entity_id: !input falls }
  - { id: remind, trigger: time_pattern, minutes: /1 }
  - { id: start, trigger: homeassistant, event: start }
  - { id: trouble, trigger: state, entity_id: !input troubles, to: "on", for: 10 }
  - { id: trouble, trigger: state, entity_id: !input troubles, to: unavailable, for: 30 }
  - { id: recheck, trigger: time_pattern, minutes: 0 }
  - { id: answer, trigger: event, event_type: mobile_app_notification_action }

actions:
  - variables:
      alarms: "{{ falls | map('state_attr', 'alarms') | select | sum(start=[]) }}"
      before: "{{ trigger.from_state.attributes.get('alarms', []) if trigger.id == 'change' and trigger.from_state else [] }}"

  - if: "{{ trigger.id == 'answer' }}"
    then:
      - repeat:
          for_each: "{{ alarms }}"
          sequence:
            - condition: "{{ trigger.event.data.get('action') == 'FLOORWATCH_ACK_' ~ repeat.item.id }}"
            - action: mqtt.publish
              data:
                topic: "floorwatch/{{ repeat.item.node }}/{{ repeat.item.room }}/command"
                payload: "{{ {'command': 'ack', 'id': repeat.item.id, 'by': 'Home Assistant app'} | to_json }}"
                qos: 1

  - if: "{{ trigger.id in ['change', 'remind', 'start'] }}"
    then:
      - repeat:
          # A change tells of its own new alarms. A test is told once; a fall, every minute.
          for_each: >-
            {{ (state_attr(trigger.entity_id, 'alarms') or []) | rejectattr('id', 'in', before | map(attribute='id') | list) | list
               if trigger.id == 'change' else alarms | rejectattr('test') | list }}
          sequence:
            - variables:
                alarm: "{{ repeat.item }}"
                late: "{{ (now() - as_datetime(repeat.item.time)).total_seconds() | abs >= 60 * second_after }}"
                heard:
                  still: Nothing has been heard since.
                  sound: Some sound has been heard since.
                  footsteps: Footsteps have been heard since.
                loud:
                  push: { interruption-level: critical, sound: { name: default, critical: 1, volume: 1.0 } }
                  channel: alarm_stream
                quiet: { channel: floorwatch tests }
                extras: >-
                  {{ dict(quiet if alarm.test else loud, tag=alarm.id, ttl=0, priority='high',
                          actions=[{'action': 'FLOORWATCH_ACK_' ~ alarm.id, 'title': 'Acknowledge'}]) }}
                title: "{{ 'Test, not a fall' if alarm.test else 'FALL' }}: {{ alarm.node }}, {{ alarm.room }}"
                message: "At {{ as_timestamp(alarm.time) | timestamp_custom('%H:%M') }}. {{ heard.get(alarm.after, '') }}"
            # Side by side, so that a contact who cannot be reached does not stop the other.
            - parallel:
                - { action: "{{ first }}", data: &notification { title: "{{ title }}", message: "{{ message }}", data: "{{ extras }}" } }
                - if: "{{ second != '' and late and not alarm.test }}"
                  then: { action: "{{ second }}", data: *notification }
              continue_on_error: true

  - if: "{{ trigger.id == 'start' }}"
    then: { delay: 120 }  # time for the sensors to report

  - if: "{{ trigger.id in ['trouble', 'recheck', 'start'] }}"
    then:
      - repeat:
          for_each: "{{ [trigger.entity_id] if trigger.id == 'trouble' else troubles | reject('is_state', 'off') | list }}"
          sequence:
            - action: "{{ first }}"
              continue_on_error: true
              data:
                title: "Check: {{ state_attr(repeat.item, 'friendly_name') or repeat.item }}"
                message: >-
                  {% if not is_state(repeat.item, 'on') %}The box is offline or has stopped reporting. A fall would not be heard.
                  {% elif state_attr(repeat.item, 'inactive') %}Nobody has moved for a long time.
                  {% else %}A fall would not be heard: {{ state_attr(repeat.item, 'problems') | map(attribute='message') | join('; ') }}.
                  {% endif %}
                data: { tag: "{{ repeat.item }}", ttl: 0, priority: high, push: { interruption-level: time-sensitive } }
