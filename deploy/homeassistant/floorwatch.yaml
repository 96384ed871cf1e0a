blueprint:
  name: floorwatch alarms
  description: >-
    Wakes a silenced phone when someone falls, repeats until somebody answers, and goes on to a second contact. Also
    warns when a box is offline or cannot hear, and when nobody has moved for a long time.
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
    first_name:
      name: First contact's name
      description: As the other contact and the history will read it.
      default: The first contact
      selector:
        text:
    second:
      name: Second contact
      default: ""
      selector:
        text:
    second_name:
      name: Second contact's name
      default: The second contact
      selector:
        text:
    second_after:
      name: Minutes before the second contact is told
      default: 3
      selector:
        number: { min: 0, max: 30 }

# No run remembers anything: each reads the latched sensors. So a restart, of anything, loses nothing.
mode: parallel
max: 100

variables:
  falls: !input falls
  troubles: !input troubles
  phones: [!input first, !input second]
  names: [!input first_name, !input second_name]
  second_after: !input second_after

triggers:
  - { id: change, trigger: state, entity_id: !input falls }
  - { id: remind, trigger: time_pattern, minutes: /1 }
  - { id: start, trigger: homeassistant, event: start }
  - { id: trouble, trigger: state, entity_id: !input troubles, to: "on", for: 10 }
  - { id: trouble, trigger: state, entity_id: !input troubles, to: unavailable, for: 30 }
  - { id: recheck, trigger: time_pattern, minutes: 0 }
  - { id: answer, trigger: event, event_type: mobile_app_notification_action }
  - { id: deliver, trigger: event, event_type: floorwatch_notification }

actions:
  # A notify action that no longer exists ends its run, whatever continue_on_error says. So each notification gets a
  # run of its own, by way of an event.
  - if: "{{ trigger.id == 'deliver' }}"
    then:
      - condition: "{{ trigger.event.data.automation == this.entity_id }}"
      - action: "{{ phones[trigger.event.data.contact] }}"
        data: "{{ trigger.event.data.notification }}"

  - condition: "{{ trigger.id != 'deliver' }}"
  - variables:
      alarms: "{{ falls | map('state_attr', 'alarms') | select | sum(start=[]) }}"
      contacts: "{{ [0, 1] if phones[1] else [0] }}"
      # None if the entity has only just come back, so that what was open all along does not pass for new.
      before: "{{ trigger.from_state.attributes.get('alarms') if trigger.id == 'change' and trigger.from_state else none }}"
      room: "{{ dict(trigger.to_state.attributes.items() | selectattr(0, 'in', ['alarms', 'closed'])) if trigger.id == 'change' and trigger.to_state else {} }}"
      unanswered: >-
        {% set found = namespace(alarms=[]) %}
        {% for alarm in alarms | rejectattr('test') | sort(attribute='time') %}
          {% set waits = alarm.get('cancel_until') and 0 < as_timestamp(alarm.cancel_until) - as_timestamp(now()) < 180 %}
          {% set since = as_timestamp(alarm.taken_time) + 600 if alarm.get('taken_time') else as_timestamp(alarm.time) %}
          {% if not waits and not (alarm.get('taken_time') and 0 < since - as_timestamp(now()) < 900) %}
            {% set found.alarms = found.alarms + [dict(alarm, minutes=(as_timestamp(now()) - since) | abs / 60)] %}
          {% endif %}
        {% endfor %}
        {{ found.alarms }}

  - if: "{{ trigger.id == 'answer' }}"
    then:
      - variables:
          parts: "{{ (trigger.event.data.get('action') or '').split('_') }}"  # FLOORWATCH, the button, the id, the contact
          commands:
            TAKE: { command: take }
            ACK: { command: ack, all_rooms: true }
            "FALSE": { command: label, label: "false", all_rooms: true }
      - condition: "{{ parts | count > 2 and parts[0] == 'FLOORWATCH' and parts[1] in commands }}"
      - repeat:
          for_each: "{{ alarms | selectattr('id', 'eq', parts[2]) | list }}"
          sequence:
            - action: mqtt.publish
              data:
                topic: "floorwatch/{{ repeat.item.node }}/{{ repeat.item.room }}/command"
                payload: "{{ dict(commands[parts[1]], id=repeat.item.id, by=names[(parts[3:] == ['1']) | int] | string) | to_json }}"
                qos: 1

  # The app gets 500 notifications a day. So only the newest alarm is repeated, and after half an hour less often.
  - repeat:
      for_each: >-
        {% set due = namespace(alarms=[]) %}
        {% if trigger.id == 'change' %}
          {% for alarm in room.get('alarms', []) %}
            {% set old = (before or []) | selectattr('id', 'eq', alarm.id) | first | default(none) %}
            {% set new = not old or old.test != alarm.test or old.get('cancel_until') and not alarm.get('cancel_until') %}
            {% set rings = alarm.id in unanswered | map(attribute='id') or old and old.get('cancel_until') %}
            {% if new and ((before is not none) if alarm.test else rings) and (unanswered | count <= 10 or before is none) %}
              {% set due.alarms = due.alarms + [alarm] %}
            {% endif %}
          {% endfor %}
        {% elif trigger.id in ['remind', 'start'] and unanswered %}
          {% set minutes = unanswered[-1 if unanswered | count <= 5 else 0].minutes %}
          {% if trigger.id == 'start' or now().minute % (1 if minutes < 32 else 5 if minutes < 120 else 15) == 0 %}
            {% set due.alarms = unanswered[-1:] %}
          {% endif %}
        {% endif %}
        {{ due.alarms[:3] }}
      sequence:
        - variables:
            alarm: "{{ repeat.item }}"
            late: "{{ alarm.get('taken_time') or unanswered | selectattr('minutes', 'ge', second_after) | list | count > 0 }}"
            heard:
              still: Nothing has been heard since.
              sound: Some sound has been heard since.
              footsteps: Footsteps have been heard since.
            loud:
              push: { interruption-level: critical, sound: { name: default, critical: 1, volume: 1.0 } }
              channel: alarm_stream
            quiet: { channel: floorwatch tests }
            kind: >-
              {{ 'Test, not a fall' if alarm.test else 'HELP' if alarm.get('cause') == 'help' else 'FALL' }}
            words: >-
              At {{ as_timestamp(alarm.time) | timestamp_custom('%H:%M') }}. {{ heard.get(alarm.after, '') }}
              {{ 'It may have been something else.' if alarm.get('sure') == false else '' }}
              {{ 'Other open alarms: %d.' % (unanswered | count - 1) if unanswered | count > 1 and not alarm.test else '' }}
        - repeat:
            for_each: "{{ contacts if late or alarm.test or second_after == 0 else [0] }}"
            sequence:
              - variables:
                  ending: "_{{ alarm.id }}_{{ repeat.item }}"
                  buttons: >-
                    {{ [{'action': 'FLOORWATCH_ACK' ~ ending, 'title': 'I got it'}] if alarm.test else
                       [{'action': 'FLOORWATCH_TAKE' ~ ending, 'title': 'On my way'},
                        {'action': 'FLOORWATCH_ACK' ~ ending, 'title': 'Resolved'},
                        {'action': 'FLOORWATCH_FALSE' ~ ending, 'title': 'False alarm'}] }}
              - event: floorwatch_notification
                event_data:
                  automation: "{{ this.entity_id }}"
                  contact: "{{ repeat.item }}"
                  notification:
                    title: "{{ kind }}: {{ alarm.node }}, {{ alarm.room }}"
                    message: "{{ words.split() | join(' ') }}"
                    data: "{{ dict(quiet if alarm.test else loud, tag=alarm.incident, ttl=0, priority='high', actions=buttons) }}"

  # Who answered goes to those who were called, in the place of the alarm's own notification.
  - repeat:
      for_each: >-
        {% set news = namespace(found=[]) %}
        {% for old in (before or []) | rejectattr('test') %}
          {% set still = room.get('alarms', []) | selectattr('id', 'eq', old.id) | first | default(none) %}
          {% set closed = room.get('closed', []) | selectattr('id', 'eq', old.id) | first | default(none) %}
          {% if still and still.get('taken_time') and still.taken_time != old.get('taken_time') %}
            {% set news.found = news.found + [dict(old, open=true, title=still.taken_by ~ ' is on the way')] %}
          {% elif closed %}
            {% set what = {'false_alarm': 'False alarm, says ', 'cancelled': 'Cancelled by '}.get(closed.outcome, 'Resolved by ') %}
            {% set news.found = news.found + [dict(old, open=false, title=what ~ closed.by)] %}
          {% endif %}
        {% endfor %}
        {{ news.found[:3] }}
      sequence:
        - variables:
            alarm: "{{ repeat.item }}"
        - repeat:
            for_each: "{{ contacts if (as_timestamp(now()) - as_timestamp(alarm.time)) | abs >= 60 * second_after else [0] }}"
            sequence:
              - event: floorwatch_notification
                event_data:
                  automation: "{{ this.entity_id }}"
                  contact: "{{ repeat.item }}"
                  notification:
                    title: "{{ alarm.title }}: {{ alarm.node }}, {{ alarm.room }}"
                    message: "The alarm of {{ as_timestamp(alarm.time) | timestamp_custom('%H:%M') }} is {{ 'still open' if alarm.open else 'closed' }}."
                    data:
                      tag: "{{ alarm.incident }}"
                      actions: "{{ [{'action': 'FLOORWATCH_ACK_%s_%d' % (alarm.id, repeat.item), 'title': 'Resolved'}] if alarm.open else [] }}"

  - if: "{{ trigger.id == 'start' }}"
    then: { delay: 120 }  # time for the sensors to report

  - condition: "{{ trigger.id in ['trouble', 'recheck', 'start'] }}"
  - variables:
      wrong: "{{ [trigger.entity_id] if trigger.id == 'trouble' else troubles | reject('is_state', 'off') | list }}"
  - repeat:
      for_each: "{{ [] if not wrong else contacts if trigger.id == 'trouble' else [0] }}"
      sequence:
        - event: floorwatch_notification
          event_data:
            automation: "{{ this.entity_id }}"
            contact: "{{ repeat.item }}"
            notification:
              title: "Check: {{ state_attr(wrong[0], 'friendly_name') or wrong[0] }}{{ ' and %d more' % (wrong | count - 1) if wrong | count > 1 else '' }}"
              message: >-
                {% if not is_state(wrong[0], 'on') %}The box is offline or has stopped reporting. A fall would not be heard.
                {% elif state_attr(wrong[0], 'inactive') %}Nobody has moved for a long time.
                {% else %}A fall would not be heard: {{ state_attr(wrong[0], 'problems') | map(attribute='message') | join('; ') }}.
                {% endif %}
              # An iOS tag may have 64 bytes.
              data: { tag: "{{ wrong[0][-64:] }}", ttl: 0, priority: high, push: { interruption-level: time-sensitive } }
