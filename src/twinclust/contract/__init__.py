"""What both twins share: the results they return, and their input rules with the messages.

Standard library only, because the reference imports it.
"""
