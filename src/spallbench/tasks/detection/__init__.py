"""When does a machine leave its healthy running?"""
