- name: spring
  title: Spring
  imports: org.springframework
  forms:
    - decorator: org.springframework.scheduling.annotation.Scheduled
      reader: spring-scheduled
