- name: executor
  title: a scheduled executor
  imports: java.util
  params: [task]
  target: task
  reader: last-period
  forms:
    - call: ["java.util.*.scheduleAtFixedRate", "~*.scheduleAtFixedRate"]
    - call: ["java.util.*.scheduleWithFixedDelay", "~*.scheduleWithFixedDelay"]
      fixed_delay: true
