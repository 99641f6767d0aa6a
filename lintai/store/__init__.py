"""What keeps a project's memory through damage, an upgrade and a new clone.

1. The copy beside the log is a log too, and only ever takes the rows that follow its last. No
   write depends on it, and a hook updates it only after its answer.
2. A log is deleted only after the store's log has all of its events.
3. What is forgotten is erased from the copy too.
4. The copy is opened, and a log is put in place, only under the store's lock.
5. What the user has kept out of memory is also noted outside the project, without any text.
"""
