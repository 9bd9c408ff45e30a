metadata:
  name: work
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          env: [{name: WORD, value: "{{ var.value.db_password }}"}]
          command:
            - sh
            - -c
            - for turn in 1 2; do until rm /tmp/go 2>/dev/null; do sleep 0.3; done; echo "turn $turn is $WORD"; done; sleep 1; exit 1
