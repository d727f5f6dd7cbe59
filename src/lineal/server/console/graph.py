"""What the console draws of the graph."""

from fastapi import APIRouter

router = APIRouter(prefix="/api/console", tags=["console"])
