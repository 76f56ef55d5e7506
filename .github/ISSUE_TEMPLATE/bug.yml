name: Bug report
description: a11y misreads an app, fails to act on it, or reports something that is not true.
labels: [bug]
body:
  - type: textarea
    id: what
    attributes:
      label: What happened
      description: The app and its version, the command or tool call, a11y's reply, and what you expected.
    validations:
      required: true

  - type: textarea
    id: self-test
    attributes:
      label: Self-test
      description: |
        Run `a11y doctor --self-test`, and paste all that it prints. It takes the keyboard and the pointer for about a minute.
        It works on scratch files in your text editor, and on a scratch page in a browser with an empty profile.
        If a11y does not start, paste the error and name your system.
    validations:
      required: true

  - type: textarea
    id: dump
    attributes:
      label: Dump
      description: |
        A dump lets us replay the window without your machine. Bring the app to the state that goes wrong, run one of these, and drag the file here.
        `WINDOW` is the app's name or a part of the title, as `a11y apps` lists them. Zip a file of over 25 MB.

        ```text
        a11y dump WINDOW --path dump.json
        a11y dump WINDOW --path dump.json --no-text
        ```

        **Anyone can download what you attach.** A dump holds the window's elements with their roles, states and positions, the app's name, and the versions of a11y and the system.
        It also holds the window's text, in view or not: titles, labels, values, documents and URLs. It leaves out what is in password fields.
        `--no-text` replaces the text with `x`, and keeps its lengths and spaces.

        The file is JSON, and `a11y dump --replay dump.json` prints its outline. Look at both before you attach it.
