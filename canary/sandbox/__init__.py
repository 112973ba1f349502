"""Throwaway folders, and processes that leave nothing behind."""
