metadata:
  generateName: part-
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sh, -c, "echo part {{ ti.map_index }} | tee /dev/termination-log; sleep 2"]
