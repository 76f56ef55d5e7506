version: 1
params:
  name: Ada        # a default
  password:        # none, so it must be given
steps:
  - tool: set
    window: {app: contacts, title: Contact}
    target: textbox "Full name"
    value: ${name}
  - tool: set
    target: textbox "Password"
    value: ${password}
  - tool: click
    target: button "Save"
    expect: dialog "Replace contact?"
  - tool: assert
    outline: |
      dialog "Replace contact?" modal
        button "Replace"
