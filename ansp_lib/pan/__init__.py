"""The PAN 2020 paper: is the author of a set of tweets a spreader of fake news?"""
