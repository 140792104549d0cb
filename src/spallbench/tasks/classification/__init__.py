"""Which fault does a window show?"""
