"""Carrying a wait through a triggerer.

A deferred task frees its worker. A *trigger* waits in its place, as one of many coroutines in a *triggerer*
process, and when it fires a worker resumes the task. These processes share no memory, and any of them may die
or be upgraded in between. The task log should still show each of the Job's lines once, as it is printed.

1. A worker submits or finds the Job (`base`). It stores two records (`state`) as XComs (`xcom_store`): the
   *progress*, which holds the core's checkpoint, and the *lease*, which holds the secrets that the log must
   mask (`secrets`). Then it defers.
2. The trigger (`trigger`) writes its own id into the lease, and observes the Job from the checkpoint. The
   `relay` masks the lines, queues them, and writes them to the task log no faster than the triggerer can bear
   (`throttle`). Up to once a second it saves the progress, with the lines that are still queued.
3. If the triggerer stops, Airflow runs the trigger again in another, from the saved progress. That is a
   little behind the log, so the new trigger says that a few lines may be repeated. If the first
   triggerer's log is lost with it, the new one starts the pods' logs again (`remote_logs`).
4. The trigger saves the exact progress and fires, for one of three reasons: the wait has `ended`, the Job
   prints a `flood` that no spool can hold, or the triggerer has `no-access` to something that it needs.
5. A worker resumes the task, erases both records, and shows the lines that were still queued. Whatever the
   reason, it then observes the Job to its outcome, cleans up, and reports. It never defers again.

So the trigger changes the cluster only where that cannot wait for a worker. It heals the Job, if the task
asks for that. It applies `on_give_up` to a Job that is stuck or timed out. And it does so if somebody stops
the task while it is deferred, since no worker then resumes it (`kill`). Airflow also cancels a trigger when
it moves it to another triggerer; the task's state and the lease tell the two cases apart.

A trigger's calls to Airflow go through `calls`, since a careless one can bring the whole triggerer down.
"""
